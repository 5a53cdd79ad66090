from readroom_daemon.api.routing import Routes

routes = Routes()
