"""The exact game: what each goal costs against top-K, on a board without spread."""
