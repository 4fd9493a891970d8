from .compilation import warm_up as warm_up
from .data.domain import Domain as Domain
from .data.task import Task as Task
from .datasets import load_dataset as load_dataset
from .errors import InputError as InputError
from .errors import ParameterError as ParameterError
from .io import load_workspace as load_workspace
from .io import read_task as read_task
from .methods.adapter import GraphAdapter as GraphAdapter
from .methods.kernels import EigenvectorRegression as EigenvectorRegression
from .methods.kernels import OrderConstrainedKernel as OrderConstrainedKernel
from .methods.kernels import SpectralKernel as SpectralKernel
from .methods.kernels import Tikhonov as Tikhonov
from .methods.sda.estimators import SDA as SDA
from .methods.sda.estimators import SDADAGL as SDADAGL
from .registry import make_method as make_method

__version__: str
