name: sentence-transformers/all-MiniLM-L6-v2 # a hub id or a folder
revision: main
