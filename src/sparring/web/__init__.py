"""The browser app: a small JSON API over the library, and the page that uses it."""
