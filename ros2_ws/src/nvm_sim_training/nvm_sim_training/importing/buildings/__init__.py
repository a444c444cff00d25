"""A mesh, a point cloud or a floor map, as boxes."""
