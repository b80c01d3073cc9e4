export const Reminders = () => null;
