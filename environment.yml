# conda env create -f environment.yml && conda activate gda && gda
name: gda
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - anywidget>=0.9
  - beautifulsoup4>=4.13
  - cloudpickle>=3.0
  - ipykernel>=6.29,<8
  - ipython>=8.18
  - ipywidgets>=8.1,<8.2
  - joblib>=1.5
  - jupyter_client>=8.6,<9
  - jupyter_server>=2.13,<2.22
  - lazy-loader>=0.4
  - llvmlite>=0.44
  - matplotlib-base>=3.9
  - mistune>=3.0
  - numba>=0.61,<0.69
  - numpy>=2.0
  - pandas>=2.2
  - pillow>=10.4
  - plotly>=7.1
  - pooch>=1.8
  - psutil>=5.9
  - pyarrow>=17
  - python-calamine>=0.6
  - pyzmq>=25
  - scikit-learn>=1.7
  - scipy>=1.15
  - threadpoolctl>=3.5
  - tornado>=6.4
  - tqdm>=4.66
  - traitlets>=5.14
  - voila>=0.5.11,<0.6
  - pip
  - pip:
      - -e .
