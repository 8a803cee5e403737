import type { Schema } from "../api/types";
import { energy, type Figure, mass, ratio, share, water, withUnit } from "../lib/format";
import { summedColumn } from "./columns";
import { Facts, Meter, Notes, Panel } from "./layout";
import { Table } from "./table";

type Tally = Schema<"Tally">;
type FactorSources = Schema<"FactorSources">;

export const joulesPerKwh = 3.6e6;

export function EnergyParts({ tally }: { tally: Tally }) {
  const { facility_energy_kwh: facility, it_energy_kwh: it } = tally;
  const overhead = facility === null || it === null ? null : facility - it;
  const parts = [
    { name: "GPUs", kwh: ratio(tally.gpu_energy_j, joulesPerKwh) },
    { name: "Host", kwh: ratio(tally.host_energy_j, joulesPerKwh) },
    ...(tally.cooling_energy_kwh === null
      ? [{ name: "Cooling and losses", kwh: overhead }]
      : [
          { name: "Cooling", kwh: tally.cooling_energy_kwh },
          { name: "Distribution", kwh: tally.distribution_energy_kwh },
        ]),
  ];
  const kind = tally.evidence === "simulated" ? "from simulated sensors" : "measured";
  return (
    <Panel title="Where the energy went">
      <Table<{ name: string; kwh: Figure }>
        label="Parts of the energy"
        rows={parts}
        keyOf={(part) => part.name}
        columns={[
          { title: "Part", cell: (part) => part.name },
          summedColumn("Energy", (part) => part.kwh, energy),
          {
            title: "Share",
            kind: "figure",
            cell: ({ kwh }) => (
              <>
                {share(ratio(kwh, facility ?? it))} <Meter share={ratio(kwh, facility ?? it)} />
              </>
            ),
          },
        ]}
      />
      <p class="soft small">
        Share of IT energy {kind}: {share(tally.measured_share)}. The rest, cooling and distribution
        are estimated.
      </p>
    </Panel>
  );
}

/** Embodied carbon, water and cost, as rows for `Facts`. */
export function otherCosts(tally: Tally, sources: FactorSources[]): [string, string][] {
  return [
    ["Embodied carbon", mass(tally.embodied_carbon_kg)],
    ["Water", water(tally.water_l)],
    ["Cost", withUnit(tally.cost, sources[0]?.currency ?? "")],
  ];
}

export function basisWords(basis: Schema<"Basis"> | null): string {
  if (!basis || basis === "unstated") return "basis not stated";
  return basis === "marginal" ? "marginal emissions" : `average, ${basis} emissions`;
}

export function Sources({ sources, notes }: { sources: FactorSources[]; notes: string[] }) {
  const all = (words: (each: FactorSources) => string | null) =>
    [...new Set(sources.map(words))].filter(Boolean).join(" · ");
  if (sources.length === 0 && notes.length === 0) return null;
  return (
    <Panel title="Sources and notes">
      <Facts
        rows={[
          [
            "Grid",
            all(({ grid, basis }) =>
              grid ? `${basisWords(basis)}; ${grid}` : "none, so carbon is unknown",
            ),
          ],
          ["Cooling", all((each) => each.cooling)],
          ["Price", all((each) => each.price)],
          ["Embodied", all((each) => each.embodied)],
        ]}
      />
      <Notes items={notes} />
    </Panel>
  );
}
