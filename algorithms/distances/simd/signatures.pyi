from isopleth.algorithms.core.points import Ragged

class SignatureTree:
    def __init__(self, strings: Ragged) -> None: ...
