import { apiUrl } from "../../api/client";
import { useRemote } from "../../api/hooks";
import { href } from "../../lib/route";
import { Loaded } from "../../ui/states";
import { savingsRefreshMs } from "../savings/savings-page";
import { SavingTotals } from "../savings/totals";

export function Saved() {
  const remote = useRemote(apiUrl("/api/v1/savings", { from: "30d", limit: 1 }), savingsRefreshMs);
  return (
    <section aria-label="Saved in the last 30 days">
      <h2 class="cards-title">
        <a href={href("savings")}>Saved in the last 30 days</a>
      </h2>
      <Loaded from={remote} what="the savings">
        {(savings) => <SavingTotals savings={savings} />}
      </Loaded>
    </section>
  );
}
