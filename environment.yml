# conda env create -f environment.yml && conda activate conceptlayers
name: conceptlayers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip: # conda-forge has no Snakemake
      - -r requirements.txt
      - -e .[workflow,dev]
