from .export.results import write_graph as write_graph
from .export.results import write_predictions as write_predictions
from .reading import read_task as read_task
from .workspace import Workspace as Workspace
from .workspace import load_workspace as load_workspace
