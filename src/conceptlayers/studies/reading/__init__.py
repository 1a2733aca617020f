"""The study of reading: tags, themes and sentiment against people's labels."""
