"""Everything that depends on Numba's private parts: the rest of the library imports only from here."""
