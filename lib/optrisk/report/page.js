// The page works without this. Older browsers do not unfold the target of a link, and none prints what is folded.
function reveal() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  const fold = target?.closest("details");
  if (fold) {
    fold.open = true;
    fold.scrollIntoView();
  }
}
function unfold(open) {
  document.querySelectorAll("details").forEach((fold) => (fold.open = open));
  button.textContent = open ? "Close all" : "Open all";
}
const button = document.getElementById("unfold");
button.hidden = false;
button.onclick = () => {
  unfold(button.textContent === "Open all");
  button.scrollIntoView({ block: "center" });
};
addEventListener("beforeprint", () => unfold(true));
addEventListener("hashchange", reveal);
reveal();
