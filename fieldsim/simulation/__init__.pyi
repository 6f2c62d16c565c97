from . import meshes as meshes
from . import problem as problem
from . import results as results
from .evaluator import Evaluator as Evaluator
from .record import Simulation as Simulation
from .results.mesh_check import MeshCheck as MeshCheck
from .results.mesh_check import check_mesh as check_mesh
