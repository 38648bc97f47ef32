// Making JupyterLab usable on a small screen, and with a finger.
const WIDEST_PHONE_PX = 600;

/** On a phone, give the whole width to the lesson. */
export function fitPhone(shell) {
  if (innerWidth >= WIDEST_PHONE_PX) return;
  const collapse = () => {
    if (!shell.leftCollapsed) shell.collapseLeft();
  };
  collapse();
  // JupyterLite opens the file browser some time after the lesson, so keep it shut until she first touches the page.
  shell.layoutModified.connect(collapse);
  addEventListener("pointerup", () => shell.layoutModified.disconnect(collapse), { once: true, capture: true });
  for (const side of ["left", "right"]) {
    if (shell.isSideTabBarVisible(side)) shell.toggleSideTabBarVisibility(side);
  }
}

/** Make menus obey taps. A menu runs the item that the pointer last moved over, and a finger lands without moving. */
export function letMenusBeTapped() {
  const hover = (event) => event.target.closest(".lm-Menu")?.dispatchEvent(new PointerEvent("pointermove", event));
  addEventListener("pointerdown", hover, { capture: true });
}
