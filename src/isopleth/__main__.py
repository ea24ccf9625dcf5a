"""python -m isopleth"""

from isopleth.cli import main

if __name__ == "__main__":
    main(prog_name="isopleth")
