"""Routes for the repos that the caller may read."""

from readroom_daemon.api.routing import Context, Routes
from readroom_daemon.repos.catalog import BranchList, RepoCatalog, RepoList

routes = Routes[RepoCatalog]()


@routes.on("GET", "/api/v1/repos", gives=RepoList)
async def list_repos(catalog: RepoCatalog, context: Context[None]) -> RepoList:
    """List the repos that the caller may read."""
    return await catalog.repos(context.caller)


@routes.on("GET", "/api/v1/repos/{repo}/branches", gives=BranchList)
async def list_branches(catalog: RepoCatalog, context: Context[None]) -> BranchList:
    """List a repo's branches."""
    return await catalog.branches(context.caller, context["repo"])
