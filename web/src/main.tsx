import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/shell.css";
import "./styles/content.css";
import "./styles/table.css";
import "./styles/status.css";
import "./styles/pages.css";
import "./styles/changes.css";
import "./styles/fabric.css";

import { render } from "preact";

import { App } from "./shell/app";

const root = document.getElementById("app");
if (root) render(<App />, root);
