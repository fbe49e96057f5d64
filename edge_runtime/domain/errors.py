"""Errors that users can mend. Each message names the thing, the cause and the remedy."""


class EdgeIdError(Exception):
    """The root of all errors that edgeid raises on purpose."""


class InputError(EdgeIdError):
    """An image, video, folder or camera cannot be read."""


class ConfigError(EdgeIdError):
    """A setting is unknown or out of range."""


class BundleError(EdgeIdError):
    """A model bundle is missing, damaged or not the one that the store needs."""


class StoreError(EdgeIdError):
    """The store is missing, locked, damaged or from a newer version."""


class PersonError(EdgeIdError):
    """A name is invalid, unknown or shared by several people."""


class EnrolmentError(EdgeIdError):
    """The images cannot be enrolled under this name. Nothing was stored."""
