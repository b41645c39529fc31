// All that the bridge uses of the explain page's script, which its import map supplies.
declare module "#state" {
  export const changes: EventTarget;
}
