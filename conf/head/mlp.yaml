hidden: 128
dropout: 0.2 # of the embedding and of the hidden units
learning_rate: 1.0e-3
batch_size: 128
patience: 5 # epochs without a lower validation loss
max_epochs: 500
seeds: 3
