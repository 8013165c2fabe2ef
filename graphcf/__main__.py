"""`python -m graphcf`"""

import sys

from graphcf.cli import main

if __name__ == "__main__":
    sys.exit(main())
