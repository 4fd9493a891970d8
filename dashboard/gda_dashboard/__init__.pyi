from .notebook.picture import plot_graphs as plot_graphs
from .notebook.player import GraphPlayer as GraphPlayer
from .notebook.player import show as show
from .shell.app import Dashboard as Dashboard
