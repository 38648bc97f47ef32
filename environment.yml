# From the checkout: conda env create -f environment.yml && conda activate mmviz && mmviz
name: mmviz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.9.18
  - cvxpy>=1.6
  - ipywidgets>=7.7.1
  - joblib>=1.4
  - jupyterlab>=4.5
  - jupyterlab_widgets>=1.1.11
  - lazy-loader>=0.4
  - nbformat>=5.10.4
  - numpy>=2.1.3
  - pandas>=2.2.3
  - plotly>=5.24.1
  - scikit-learn>=1.6
  - scipy>=1.14
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      - -e .[test]
