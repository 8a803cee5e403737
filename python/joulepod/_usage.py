"""What a block of code used, and the sum over ranks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from joulepod._records import Job, Record, rounded

JOULES_PER_KWH = 3.6e6


@dataclass(repr=False)
class Usage:
    """Energy and carbon. What is unknown is None."""

    #: "measured", "partly measured", "estimated", "simulated" or "unknown".
    evidence: str = "unknown"
    duration_s: float | None = None
    gpu_energy_j: float | None = None
    #: The GPUs and their share of the host.
    it_energy_j: float | None = None
    #: That, with cooling and losses.
    facility_energy_j: float | None = None
    carbon_kg: float | None = None
    #: The share of the IT energy that was measured.
    measured_share: float | None = None
    #: What `progress()` reported meanwhile, for the whole job.
    steps: int | None = None
    tokens: int | None = None
    #: False for one rank's part of a job, which has no figures per step or token.
    is_whole_job: bool = True
    #: The rank that counts this rank's GPUs, if another does. The energy here is then 0.
    counted_by_rank: int | None = None
    node: str | None = None
    #: Each GPU that this rank sees: its uuid, its index, and the four amounts above.
    gpus: list[Record] = field(default_factory=list)
    #: The program's receipt for those GPUs. A sum over ranks has none.
    receipt: Job | None = None

    @property
    def facility_energy_per_step_j(self) -> float | None:
        return self._per(self.facility_energy_j, self.steps)

    @property
    def facility_energy_per_token_j(self) -> float | None:
        return self._per(self.facility_energy_j, self.tokens)

    @property
    def carbon_per_step_g(self) -> float | None:
        return self._per(_times(self.carbon_kg, 1000), self.steps)

    @property
    def carbon_per_token_g(self) -> float | None:
        return self._per(_times(self.carbon_kg, 1000), self.tokens)

    def _per(self, amount: float | None, count: int | None) -> float | None:
        return amount / count if self.is_whole_job and amount is not None and count else None

    def __repr__(self) -> str:
        if self.counted_by_rank is not None:
            return f"<Usage: counted by rank {self.counted_by_rank}>"
        figures = [
            (self.facility_energy_j, "J with cooling"),
            (self.gpu_energy_j if self.gpus else None, "J in GPUs"),
            (_times(self.carbon_kg, 1000), "g CO2e"),
            (self.duration_s, "s"),
            (self.facility_energy_per_step_j, "J a step"),
            (self.facility_energy_per_token_j, "J a token"),
        ]
        known = [f"{rounded(value)} {unit}" for value, unit in figures if value is not None]
        return f"<Usage, {self.evidence}: {', '.join(known) or 'no reading'}>"


def total(usages: Iterable[Usage]) -> Usage:
    """Adds up what a job's ranks measured of one block, on any nodes, with each GPU once.

    If a rank has no reading, the sum is unknown.
    """
    ranks = list(usages)
    if not ranks or any(rank.receipt is None for rank in ranks):
        return Usage()
    # Each GPU's longest reading replaces the others.
    parts: dict[tuple[str | None, str], Record] = {}
    for rank in sorted(ranks, key=lambda rank: rank.duration_s or 0):
        for part in _parts_of(rank):
            parts[rank.node, part.uuid] = part
    evidence = {rank.evidence for rank in ranks}
    it_energy = _sum(part.it_energy_j for part in parts.values())
    measured = _sum(_times(part.it_energy_j, part.measured_share) for part in parts.values())
    return Usage(
        evidence=_weakest(evidence),
        duration_s=max(rank.duration_s or 0 for rank in ranks),
        gpu_energy_j=_sum(part.gpu_energy_j for part in parts.values()),
        it_energy_j=it_energy,
        facility_energy_j=_sum(part.facility_energy_j for part in parts.values()),
        carbon_kg=_sum(part.carbon_kg for part in parts.values()),
        measured_share=measured / it_energy if measured is not None and it_energy else None,
        steps=max(rank.steps or 0 for rank in ranks) or None,
        tokens=max(rank.tokens or 0 for rank in ranks) or None,
        gpus=[part for part in parts.values() if part.uuid],
    )


def usage_of(answer: Record) -> Usage:
    """Reads an answer of `joulepod measure`."""
    receipt = Job(answer.job)
    return Usage(
        evidence=receipt.evidence,
        duration_s=receipt.duration_s,
        measured_share=receipt.measured_share,
        node=answer.node,
        gpus=answer.gpus,
        receipt=receipt,
        **_amounts_of(receipt),
    )


def _amounts_of(receipt: Job) -> Record:
    return Record(
        {
            "gpu_energy_j": receipt.gpu_energy_j,
            "it_energy_j": _times(receipt.it_energy_kwh, JOULES_PER_KWH),
            "facility_energy_j": _times(receipt.facility_energy_kwh, JOULES_PER_KWH),
            "carbon_kg": receipt.carbon_kg,
        }
    )


def _parts_of(usage: Usage) -> list[Record]:
    """A rank's GPUs, or its host where it has none."""
    assert usage.receipt is not None
    parts = usage.gpus or [Record({"uuid": "", **_amounts_of(usage.receipt)})]
    return [Record({**part, "measured_share": usage.measured_share}) for part in parts]


def _weakest(evidence: set[str]) -> str:
    if len(evidence) == 1:
        return next(iter(evidence))
    return next((kind for kind in ("simulated", "unknown") if kind in evidence), "partly measured")


def _sum(values: Iterable[float | None]) -> float | None:
    listed = list(values)
    return None if None in listed else sum(value or 0 for value in listed)


def _times(value: float | None, factor: float | None) -> float | None:
    return None if value is None or factor is None else value * factor
