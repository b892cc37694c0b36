// Every selector that relies on how Streamlit builds its page, which any of its releases may change.
// Python reads them too, for the style sheet in shell.py, so each is one string in single quotes.

/** Matches only while no script is running. */
export const IDLE_APP = '[data-testid="stApp"][data-test-script-state="notRunning"]';

/** Matches only while the WebSocket is open. */
export const CONNECTED_APP = '[data-testid="stApp"][data-test-connection-state="CONNECTED"]';

/** Streamlit's own dialog about a lost connection. Ours hold something with a key. */
export const CONNECTION_DIALOG = '[data-testid="stDialog"]:not(:has([class*="st-key-"]))';

/** What holds a page's content, inside Streamlit's margins. */
export const MAIN_BLOCK = '[data-testid="stMainBlockContainer"]';

/** What Streamlit wraps round the toolbar. The rest of the page follows it, as its siblings. */
export const TOOLBAR_WRAPPER = '[data-testid="stLayoutWrapper"]:has(> .st-key-toolbar)';

/** What Streamlit wraps round the toolbar's sliders, and lays out in its row. */
export const SLIDERS_WRAPPER = '[data-testid="stLayoutWrapper"]:has(> .st-key-sliders)';

/** What Streamlit wraps round the controls that sit beside a row of tabs. */
export const BESIDE_TABS_WRAPPER = '[data-testid="stLayoutWrapper"]:has(> .st-key-beside-tabs)';

/** Opens the list of pages where the screen is too narrow for a row of them. */
export const PAGES_BUTTON = '[data-testid="stExpandSidebarButton"]';

/** A table, whose buttons float above it. */
export const TABLE = '[data-testid="stDataFrame"]';

/** Streamlit writes on it in white, which is hard to read on the dark theme's lighter blue. */
export const PRIMARY_BUTTON = '[data-testid="stBaseButton-primary"]:enabled';
