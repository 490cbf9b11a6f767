"""The kernels for many columns, through BLAS and LAPACK. Each agrees with its compiled twin, to rounding."""

import math

import numpy as np
from scipy.linalg import blas, lapack

from advgame.toolkit import Floats, kernel

from .model import Model, State
from .steps import Work
from .sweep import KEPT, OBJECTIVE, SUM, TRAPPED, Scratch, Sums, conclude
from .trimming import find_cutoffs
from .update import CONDITION, DIAG, SPHERICAL, Restriction, threshold

_NEGLIGIBLE = 1e-18  # of a block's largest weight; in many dimensions most points are below it for most components


@kernel
def cut(scores: Floats, weights: Floats, state: State, amount: float, share: float) -> None:
    find_cutoffs(scores, weights, state, amount, share)


def sweep(work: Work, scratch: Scratch, job: int, first_chunk: int, end_chunk: int) -> None:
    data, model, state, weighting, _, scores, sums = work[:7]
    blocks, chunks = len(data.x), len(sums.mass) // model.starts
    for s in np.flatnonzero(state.active).tolist():
        own = (_Diagonal if weighting.diagonal else _Full)(model.means[s], model.whiteners[s], scratch)
        for chunk in range(first_chunk, end_chunk):
            at = s * chunks + chunk
            for b in range(chunk * blocks // chunks, (chunk + 1) * blocks // chunks):
                own.squares(data.x[b], scratch.joint)
                np.subtract(state.heights[s, :, None], 0.5 * scratch.joint, out=scratch.joint)
                weights = data.weights[max(b - blocks + len(data.weights), 0)]
                conclude(
                    job, weights, scores[s, min(b, scores.shape[1] - 1)], state, s, weighting, scratch, sums.totals[at]
                )
                if job == SUM:
                    own.add_moments(data.x[b], scratch.joint * scratch.total, Sums(*(part[at] for part in sums)))


class _Full:
    def __init__(self, means: Floats, whiteners: Floats, scratch: Scratch) -> None:
        self.means, self.whiteners, self.work = means, whiteners, scratch.diff[: means.shape[1]]

    def squares(self, x: Floats, out: Floats) -> None:
        """Each point's squared distance from each mean. A transposed array is one in BLAS's own order."""
        for k, (mean, whitener) in enumerate(zip(self.means, self.whiteners)):
            np.subtract(x, mean[:, None], out=self.work)
            y = blas.dtrmm(1.0, whitener.T, self.work.T, side=1, overwrite_b=True).T
            np.einsum("ji,ji->i", y, y, out=out[k])

    def add_moments(self, x: Floats, shares: Floats, sums: Sums) -> None:
        for k, (mean, share) in enumerate(zip(self.means, shares)):
            held = np.flatnonzero(share > _NEGLIGIBLE * share.max())
            if len(held):
                if 4 * len(held) < 3 * len(share):  # or gathering them costs more than it saves
                    share, offsets = share[held], x.take(held, axis=1)
                    offsets -= mean[:, None]
                else:
                    offsets = np.subtract(x, mean[:, None], out=self.work)
                roots = np.sqrt(share)
                offsets *= roots
                sums.mass[k] += share.sum()
                sums.first[k] += offsets @ roots
                blas.dsyrk(1.0, offsets.T, 1.0, sums.second[k].T, trans=1, overwrite_c=True)


class _Diagonal:
    """There is no matrix product to speak of, so each column is read once, for all components."""

    def __init__(self, means: Floats, whiteners: Floats, scratch: Scratch) -> None:
        self.means, self.precisions = means, np.einsum("kjj->kj", whiteners) ** 2

    def squares(self, x: Floats, out: Floats) -> None:
        out.fill(0.0)
        _add_squares(x, self.means, self.precisions, out)

    def add_moments(self, x: Floats, shares: Floats, sums: Sums) -> None:
        sums.mass[:] += shares.sum(axis=1)
        _add_diagonals(x, self.means, shares, sums.first, sums.second)


@kernel
def _add_squares(x: Floats, means: Floats, precisions: Floats, out: Floats) -> None:
    for j in range(len(x)):
        for k in range(len(out)):
            mean, precision = means[k, j], precisions[k, j]
            for i in range(x.shape[1]):
                out[k, i] += precision * (x[j, i] - mean) * (x[j, i] - mean)


@kernel
def _add_diagonals(x: Floats, means: Floats, shares: Floats, first: Floats, second: Floats) -> None:
    for j in range(len(x)):
        for k in range(len(shares)):
            mean, linear, square = means[k, j], 0.0, 0.0
            for i in range(x.shape[1]):
                weighted = shares[k, i] * (x[j, i] - mean)
                linear += weighted
                square += weighted * (x[j, i] - mean)
            first[k, j] += linear
            second[k, j] += square


def new_sums(parts: int, k: int, d: int, diagonal: bool) -> Sums:
    """Without padding, and for diagonal covariances with their diagonals alone."""
    second = np.zeros((parts, k, d) if diagonal else (parts, k, d, d))
    return Sums(np.zeros((parts, k)), np.zeros((parts, k, d)), second, np.zeros((parts, 3)))


def update(chunks: Sums, model: Model, state: State, restriction: Restriction, tol: float, step: int) -> bool:
    """Is any start still active? It clips as it goes."""
    sums = chunks
    if len(chunks.mass) > model.starts:
        sums = Sums(*(part.reshape(model.starts, -1, *part.shape[1:]).sum(axis=1) for part in chunks))
        for part in chunks:
            part.fill(0.0)
    for s in np.flatnonzero(state.active).tolist():
        trapped, totals, history = restriction.most_noise, sums.totals[s], state.history[s]
        weights, diagonal = model.weights[s], restriction.shape >= DIAG
        spreads = np.einsum("kjj->kj", model.covariances[s]) if diagonal else model.covariances[s]
        if step >= 0:
            history[step] = totals[OBJECTIVE] / totals[KEPT] + math.log1p(-state.noise_weights[s])
            state.objectives[s] = history[step]
            trapped = min(totals[TRAPPED] / totals[KEPT], trapped)
            state.active[s] = step == 0 or not abs(history[step] - history[step - 1]) < tol
            _maximise(Sums(*(part[s] for part in sums)), weights, model.means[s], spreads)
        if restriction.shrink > 0:
            pooled = np.tensordot(weights, spreads, 1)
            for spread, weight in zip(spreads, weights):
                spread[:] = pooled + (spread - pooled) * (weight / (weight + restriction.shrink))
        weights[:] = (weights + restriction.even / len(weights)) / (1 + restriction.even)
        if restriction.shape == SPHERICAL:
            spreads[:] = spreads.mean(axis=1, keepdims=True)
        scales = np.einsum("kjj->kj", model.whiteners[s])
        if diagonal:
            spreads[:] = _clipped(spreads, weights, restriction)
            scales[:] = spreads**-0.5
        else:
            _factor(spreads, model.whiteners[s], weights, restriction)
        with np.errstate(divide="ignore"):
            state.heights[s] = np.log(weights) + np.log(scales / math.sqrt(2 * math.pi)).sum(axis=1)
            state.noise_heights[s] = np.log(trapped / (1 - trapped)) + restriction.noise
        state.noise_weights[s] = trapped
    return bool(state.active.any())


def _maximise(sums: Sums, weights: Floats, means: Floats, spreads: Floats) -> None:
    if sums.mass.any():
        weights[:] = sums.mass / sums.mass.sum()
    for k in np.flatnonzero(sums.mass):  # a component that holds nothing stays where it was
        d = means.shape[1]  # the compiled pass pads its sums
        move, second = sums.first[k, :d] / sums.mass[k], sums.second[k][..., :d]
        means[k] += move
        if second.ndim == 1:
            spreads[k] = second / sums.mass[k] - move**2
        else:
            np.divide(np.where(np.tri(d, dtype=bool), second, second.T), sums.mass[k], out=spreads[k])
            blas.dger(-1.0, move, move, a=spreads[k].T, overwrite_a=True)
    for part in sums:
        part.fill(0.0)


def _clipped(values: Floats, weights: Floats, restriction: Restriction) -> Floats:
    ratio, least = restriction.ratio, restriction.floor
    values = np.maximum(values, 0.0)
    if values.min() >= least and values.max() <= min(ratio, CONDITION) * values.min():
        return values
    if ratio < np.inf:
        least = threshold(values, weights, ratio, least)
    values = values.clip(least, ratio * least)
    return np.maximum(values, values.max(axis=1, keepdims=True) / CONDITION)


def _factor(covariances: Floats, whiteners: Floats, weights: Floats, restriction: Restriction) -> None:
    """Fill in the whiteners, after clipping the eigenvalues unless it can be shown that none needs it."""
    if all(map(_whiten, covariances, whiteners)) and _within_bounds(covariances, whiteners, restriction):
        return
    values, vectors = np.linalg.eigh(covariances)
    vectors *= np.sqrt(_clipped(values, weights, restriction))[:, None, :]
    for covariance, whitener, root in zip(covariances, whiteners, vectors):
        covariance[:] = root @ root.T
        while not _whiten(covariance, whitener):  # rounding has eaten the smallest eigenvalue
            covariance.flat[:: len(root) + 1] += covariance.trace() / CONDITION


def _whiten(covariance: Floats, whitener: Floats) -> bool:
    whitener[:] = covariance
    if lapack.dpotrf(whitener.T, overwrite_a=True)[1]:
        return False
    return not lapack.dtrtri(whitener.T, overwrite_c=True)[1]


def _within_bounds(covariances: Floats, whiteners: Floats, restriction: Restriction) -> bool:
    """Row sums bound the largest eigenvalue. A Cholesky factor of a shifted matrix bounds the smallest."""
    widest = min(
        np.abs(covariances).sum(axis=2).max(), np.sqrt(np.einsum("kij,kij->k", covariances, covariances).max())
    )
    least = max(widest / min(restriction.ratio, CONDITION), restriction.floor)
    if np.einsum("kij,kij->k", whiteners, whiteners).max() * least <= 1:
        return True
    shift = least * np.eye(covariances.shape[1])
    return not any(
        lapack.dpotrf((covariance - shift).T, clean=False, overwrite_a=True)[1] for covariance in covariances
    )
