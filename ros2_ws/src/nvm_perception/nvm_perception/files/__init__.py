"""What every command needs: its command line, and reading and writing files safely."""
