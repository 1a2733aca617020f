"""One module for each rule of the workflow, with a `run` that fills a folder of the store."""
