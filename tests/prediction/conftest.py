import pytest

from tests.prediction.cohorts import follow_up, model_of, tumours


@pytest.fixture(scope="package")
def training():
    return tumours(90, "OLD", seed=1)


@pytest.fixture(scope="package")
def model(training):
    return model_of(*training, follow_up(training[1], seed=0))


@pytest.fixture
def new():
    return tumours(60, "NEW", seed=2)
