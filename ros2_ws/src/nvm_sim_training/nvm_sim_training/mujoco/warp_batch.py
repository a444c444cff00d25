"""MuJoCo Warp behind the part of `mujoco.batch.Batch` that `Physics` uses.

The state and the model's fields live on the host, and cross to the device once a control step.
"""

from typing import Any

import mujoco
import mujoco_warp
import numpy as np
import warp

from nvm_perception.geometry import Array

_STATE = ("qpos", "qvel", "qacc_warmstart")
_CONTACTS, _CONSTRAINTS = 48, 256  # Room for each robot.


class WarpBatch:
    def __init__(self, model: mujoco.MjModel, count: int) -> None:
        """It runs on the current CUDA device, or else on one core."""
        warp.config.log_level = warp.LOG_WARNING
        self.model, self._count, self._expanded = model, count, dict[str, Array]()
        model.opt.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_MIDPHASE)  # Warp has none.
        self._model = mujoco_warp.put_model(model)
        # The finer filters read bounding boxes, which go stale as the slots are refilled.
        self._model.opt.broadphase_filter = mujoco_warp.BroadphaseFilter.SPHERE
        self._model.opt.warn_overflow = False  # The solver's iterations are capped on purpose.
        self._data = mujoco_warp.make_data(model, count, nconmax=_CONTACTS, njmax=_CONSTRAINTS)
        self._graph: Any = None
        self.state = np.zeros((count, model.nq + 2 * model.nv))
        self.qpos, self.qvel, self.qacc_warmstart = np.hsplit(self.state, [model.nq, -model.nv])
        self.qpos[:] = model.qpos0

    def expand(self, name: str) -> Array:
        """A live (n, ...) array of a field of the model."""
        if name not in self._expanded:
            values = np.repeat(getattr(self.model, name)[None], self._count, 0)
            kind = getattr(self._model, name).dtype
            setattr(self._model, name, warp.array(values, dtype=kind))
            self._expanded[name], self._graph = values, None
        return self._expanded[name]

    def rollout(
        self, steps: int, control: Array, record: tuple[str, ...], ids: Array | None
    ) -> dict[str, Array]:
        """Step `ids`, or all, under (k, steps, 12) controls. Each record is (k, steps, ...)."""
        rows, data = slice(None) if ids is None else ids, self._data
        for name, values in self._expanded.items():
            getattr(self._model, name).assign(values.astype(np.float32))
        for name in _STATE:
            getattr(data, name).assign(getattr(self, name).astype(np.float32))
        data.geom_xpos.assign(self.expand("geom_pos").astype(np.float32))  # Warp holds them static.
        data.geom_xquat.assign(self.expand("geom_quat").astype(np.float32))
        controls = np.zeros((self._count, self.model.nu), np.float32)
        records: dict[str, list[Any]] = {name: [] for name in record}
        for step in range(steps):
            controls[rows] = control[:, step]
            data.ctrl.assign(controls)
            self._step()
            for name, kept in records.items():
                kept.append(getattr(data, name).numpy()[rows].copy())
        for name in _STATE:
            getattr(self, name)[rows] = getattr(data, name).numpy()[rows]
        return {name: np.stack(kept, 1) for name, kept in records.items()}

    def _step(self) -> None:
        if not warp.get_device().is_cuda:
            mujoco_warp.step(self._model, self._data)
            return
        if self._graph is None:  # Launched one by one, the kernels would wait for Python.
            with warp.ScopedCapture() as capture:
                mujoco_warp.step(self._model, self._data)
            self._graph = capture.graph
        warp.capture_launch(self._graph)
