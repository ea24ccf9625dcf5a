from isopleth.algorithms.distances.points import Ragged

class SignatureTree:
    def __init__(self, strings: Ragged) -> None: ...
