"""From the network's output to one line of pitch, and to the frames in which it sounds."""

import numpy as np
from numpy.typing import NDArray

from humdex.jit import kernel
from humdex.melody import Floats
from humdex.pitch.mix.spectrum import STEPS_PER_SEMITONE, moving_mean, semitone_grid

LOWEST = 36  # C2
SEMITONES = 64  # up to D#7, for music boxes and whistles
POOL = 4  # the network takes a multiple of this many frames
NOTHING, VOICE, INSTRUMENT = range(3)

GLIDE_COST = 0.6  # nats for each semitone between one frame and the next
LEAP_COST = 4.0  # and the most that any leap costs
NEAR = np.arange(-3, 4)  # the steps about the path that count as the same pitch
PHRASE_FRAMES = 157  # five seconds: a singer's breath between lines is shorter
SUNG_SHARE = 0.2  # with this share of sung frames about, instruments only accompany
CLEAR_PITCH = 0.3  # an instrument's pitch that is less likely than this is a guess
INAUDIBLE = -100.0  # dB: under one step of 16-bit audio


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@kernel
def viterbi(scores: Floats, step_cost: float, leap_cost: float) -> NDArray[np.int64]:
    """The best path through (frames, states), where a move costs by its size, up to a limit."""
    frames, states = scores.shape
    totals = scores.copy()
    reach = np.empty(states, dtype=np.float32)
    for frame in range(1, frames):
        # A cost that is linear in distance spreads in two sweeps, in place of states² sums.
        before = totals[frame - 1]
        floor = before.max() - leap_cost
        best = floor
        for state in range(states):
            best = max(best - step_cost, before[state])
            reach[state] = best
        best = floor
        for state in range(states - 1, -1, -1):
            best = max(best - step_cost, reach[state])
            totals[frame, state] += max(best - floor, 0)
    path = np.empty(frames, dtype=np.int64)
    path[-1] = totals[-1].argmax()
    for frame in range(frames - 2, -1, -1):
        for state in range(states):
            cost = min(abs(state - path[frame + 1]) * step_cost, leap_cost)
            reach[state] = totals[frame, state] - cost
        path[frame] = reach.argmax()
    return path


def follow(odds: Floats) -> tuple[Floats, Floats]:
    """A pitch for every frame, and the probability that it is the melody's, if there is one."""
    path = viterbi(np.log(odds + np.float32(1e-9)), GLIDE_COST / STEPS_PER_SEMITONE, LEAP_COST)
    steps = (path[:, None] + NEAR).clip(0, odds.shape[1] - 1)
    weights = np.take_along_axis(odds, steps, axis=1) + 1e-12
    mass = weights.sum(axis=1)
    return (weights * semitone_grid(LOWEST, SEMITONES)[steps]).sum(axis=1) / mass, mass.clip(max=1)


def voicing(sources: Floats, certainty: Floats, loudness: Floats) -> Floats:
    """The probability of a melody. An instrument has it only where nobody is singing."""
    singing = moving_mean(sources[:, VOICE], PHRASE_FRAMES)
    free = 1 - (singing / SUNG_SHARE).clip(max=1)
    played = sources[:, INSTRUMENT] * (certainty / CLEAR_PITCH).clip(max=1)
    return np.asarray((sources[:, VOICE] + free * played) * (loudness > INAUDIBLE))
