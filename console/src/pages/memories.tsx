export const Memories = () => null;
