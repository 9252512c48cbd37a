"""The Gaussian answer model of STL+ALM, the CrowdMKT paper's single-source baseline.

That paper (Han, Tu, Yu, Wang and Domeniconi, IJCAI 2020, section 4.2) says only that STL+ALM
(Fang, Yin and Tao, AAAI 2014) has a Gaussian density where CrowdMKT has Eq. 8. Our reading,
with q = sigmoid(z · e_w) the worker's quality on the task:

    p(label | class, z, w) = N(δ; 0, v),   v = 1 − q + floor,   δ = 0 if they agree, else 1

With two classes coded 0 and 1, this is a Gaussian around the true class. With more, all wrong
labels are equally far from it. The best v is the worker's rate of errors, so q means what it
does in Eq. 8. Unlike there, an answer can never count against the class that it names.
"""

import numpy as np

from crowdloom.consensus.expertise import AnswerTerms, log_quality
from crowdloom.data.arrays import Floats

# Without it the density has no bound: EM could take one worker's word as the truth.
VARIANCE_FLOOR = 0.01


def gaussian_answers(skill: Floats, n_classes: int) -> AnswerTerms:
    """`skill` is z · e_w for each answer."""
    error = np.exp(log_quality(-skill))
    variance = error + VARIANCE_FLOOR
    gain = 0.5 / variance
    narrowing = error * (1 - error) / variance  # −d log v / d skill
    return AnswerTerms(
        wrong=-0.5 * np.log(2 * np.pi * variance) - gain,
        gain=gain,
        wrong_slope=(0.5 - gain) * narrowing,
        gain_slope=gain * narrowing,
    )
