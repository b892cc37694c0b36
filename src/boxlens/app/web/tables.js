import { TABLE } from "./streamlit-page.js";

/**
 * A table that hears of the focus selects its first cell. Python cannot tell that from a click, and would leave the
 * page for that cell's boxes as soon as Tab reaches the table, or a finger its heading.
 */
export function keepTablesFromSelectingOnFocus() {
  addEventListener(
    "focusin",
    (event) => event.target instanceof Element && event.target.matches(`${TABLE} canvas`) && event.stopPropagation(),
    true,
  );
}
