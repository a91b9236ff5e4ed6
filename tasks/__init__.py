from .files import cache_folder
