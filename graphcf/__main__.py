"""`python -m graphcf`"""

from graphcf.cli import run

if __name__ == "__main__":
    run()
