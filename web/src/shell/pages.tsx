import type { ComponentChildren } from "preact";

import type { Session } from "../api/types";
import { capitalised } from "../lib/format";
import type { Route } from "../lib/route";
import { AuditPage } from "../pages/audit/audit-page";
import { BudgetPage } from "../pages/budget/budget-page";
import { CompliancePage } from "../pages/budget/compliance-page";
import { FabricPage } from "../pages/fabric/fabric-page";
import { GroupsPage } from "../pages/groups/groups-page";
import { JobPage } from "../pages/jobs/job-page";
import { JobsPage } from "../pages/jobs/jobs-page";
import { NodePage } from "../pages/nodes/node-page";
import { NodesPage } from "../pages/nodes/nodes-page";
import { OverviewPage } from "../pages/overview/overview-page";
import { PlannerPage } from "../pages/planner/planner-page";
import { ReportsPage } from "../pages/reports/reports-page";
import { SavingsPage } from "../pages/savings/savings-page";
import { WastePage } from "../pages/waste/waste-page";
import type { IconName } from "../ui/icon";

export interface Page {
  name: IconName;
  /** Whether the role "user" may open it. The server enforces roles; this only hides links. */
  forUsers?: boolean;
  show: (route: Route) => ComponentChildren;
}

export const pages: Page[] = [
  { name: "overview", show: ({ query }) => <OverviewPage query={query} /> },
  {
    name: "nodes",
    show: ({ item, query }) => (item ? <NodePage name={item} /> : <NodesPage query={query} />),
  },
  { name: "groups", show: ({ query }) => <GroupsPage query={query} /> },
  { name: "budget", show: ({ item }) => (item ? <CompliancePage id={item} /> : <BudgetPage />) },
  {
    name: "jobs",
    forUsers: true,
    show: ({ item, query }) => (item ? <JobPage id={item} /> : <JobsPage query={query} />),
  },
  { name: "savings", forUsers: true, show: ({ query }) => <SavingsPage query={query} /> },
  { name: "waste", forUsers: true, show: ({ query }) => <WastePage query={query} /> },
  { name: "planner", forUsers: true, show: ({ query }) => <PlannerPage query={query} /> },
  { name: "reports", forUsers: true, show: ({ query }) => <ReportsPage query={query} /> },
  { name: "fabric", show: () => <FabricPage /> },
  { name: "audit", show: ({ query }) => <AuditPage query={query} /> },
];

export function pagesFor(role: Session["role"]): Page[] {
  return pages.filter((page) => role !== "user" || page.forUsers);
}

export function titleOf(page: Page): string {
  return capitalised(page.name);
}
