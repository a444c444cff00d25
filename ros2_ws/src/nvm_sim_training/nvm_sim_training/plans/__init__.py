"""Plans: several runs that are trained, scored and compared."""
