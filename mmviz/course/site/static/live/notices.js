// Messages at the foot of the page. Unlike a dialog, a notice never takes the keyboard, so typing cannot answer it.
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const board = document.body.appendChild(element("div", { className: "mmviz-notices" }));
const noticeByTopic = new Map();

/** Show a notice with these links or buttons, in place of any earlier notice on the same topic. */
export function tell(topic, text, ...actions) {
  if (noticeByTopic.get(topic)?.firstChild.textContent === text) return; // it is already in view
  withdraw(topic);
  const notice = element("div", { className: "mmviz-notice", role: "alert" });
  notice.append(element("p", { textContent: text }), ...actions, button("Close", () => withdraw(topic)));
  noticeByTopic.set(topic, notice);
  board.append(notice);
}

/** Remove the notice on this topic, if there is one. */
export function withdraw(topic) {
  noticeByTopic.get(topic)?.remove();
  noticeByTopic.delete(topic);
}

export const button = (label, onclick) => element("button", { textContent: label, onclick });

/** Make a link to the page on which a lesson can be read without Python, or to the front page if `path` is null. */
export function readingLink(path) {
  const page = path ? encodeURIComponent(path.replace(/ipynb$/, "html")) : "index.html";
  return element("a", { href: `../../${page}`, target: "_blank", textContent: "Read the lesson, whose sliders still work" });
}
