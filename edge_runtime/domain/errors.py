"""Errors that users can mend. Each message names the thing, the cause and the remedy."""


class EdgeIdError(Exception):
    """The root of all errors that edgeid raises on purpose."""


class InputError(EdgeIdError):
    """An image, video, folder or camera cannot be read."""


class ConfigError(EdgeIdError):
    """A setting is unknown or out of range."""


class BundleError(EdgeIdError):
    """A model bundle is missing, damaged or not the one that the store needs."""


class ModelChangedError(BundleError):
    """The store belongs to another model than the one that made this template."""


class ModelRefusedError(BundleError):
    """Enrolled people would stop matching under the new model. Nothing was changed."""


class StoreError(EdgeIdError):
    """The store is missing, locked, damaged or from a newer version."""


class StoreBusyError(StoreError):
    """Another process is changing the store."""


class SiteError(EdgeIdError):
    """The terminal cannot do that in its site, or is in none."""


class PersonError(EdgeIdError):
    """A name is invalid, unknown or shared by several people."""


class RuleError(EdgeIdError):
    """A group, a schedule or a holiday is invalid, unknown or in use."""


class AccountError(EdgeIdError):
    """An admin or a token is invalid, unknown or there already."""


class BackupError(EdgeIdError):
    """A backup cannot be made or restored. Nothing was changed."""


class ServiceError(EdgeIdError):
    """The terminal is not running, is running already, or cannot use its hardware."""


class EnrolmentError(EdgeIdError):
    """The images cannot be enrolled under this name. Nothing was stored."""
