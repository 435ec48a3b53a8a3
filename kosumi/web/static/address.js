// What the dashboard shows is kept after the # of its address, to be reloaded or shared.

export const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Change some of its keys. One that is null is taken out. */
export function writeAddress(changes) {
  const entries = Object.entries({ ...readAddress(), ...changes }).filter(([, value]) => value != null);
  const hash = `#${new URLSearchParams(entries)}`;
  try {
    if (hash !== location.hash) history.replaceState(null, "", hash);
  } catch {
    location.replace(hash); // Safari allows only a hundred of those in half a minute
  }
}
