"""The error for a device that is missing or has failed."""


class DeviceError(Exception):
    """Its message names the cause and the mend."""
