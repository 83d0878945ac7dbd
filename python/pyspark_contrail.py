"""Spark finds a data source by this module's name and this class's."""

from contrail.spark import ContrailSource as DefaultSource

__all__ = ["DefaultSource"]
