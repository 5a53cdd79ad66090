"""The calls that a worker answers, one to a module.

To add one, write a module that is named after the call's tag and defines

    def execute(call: TheCallType, snapshot: MountedSnapshot) -> TheResultType

The worker finds the module by its name, and decodes the call as the annotation says. The module
may import what it likes, since it is loaded only after the session has opened.
"""
