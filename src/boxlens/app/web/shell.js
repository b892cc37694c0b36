// Runs once in each tab, whichever page is shown. The server adds it to Streamlit's HTML.
import { keepHistory } from "./history.js";

keepHistory();
