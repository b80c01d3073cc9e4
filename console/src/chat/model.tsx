import { useState } from "preact/hooks";
import type { Schemas } from "../api";
import { toastError } from "../ui/toast";
import { type Choice, offered, saveChoice } from "./choice";
import { models } from "./lists";

const isOfOutsideAgent = ({ kind = "model" }: Schemas["Model"]) => kind !== "model";

/** Leaves the provider out, unless another provider offers a model of the same name. */
export function modelName(id: string) {
  const modelId = id.slice(id.indexOf("/") + 1);
  return models.value?.some((other) => other.modelId === modelId && other.id !== id && !isOfOutsideAgent(other)) ? id : modelId;
}

export const answererOf = ({ outsideAgent, usage }: Schemas["Message"]) => outsideAgent ?? (usage && modelName(`${usage.provider}/${usage.modelId}`));

const protocols: Record<string, string | undefined> = { http: "HTTP", agui: "AG-UI", a2a: "A2A", acp: "ACP" };

export const isOutside = (agentId?: string) => !!models.value?.some((model) => model.agentId === agentId && isOfOutsideAgent(model));

/** An outside agent's default is no model, and would only repeat the agent's name. */
function choiceName(model: Schemas["Model"]) {
  const { agentId, id, modelId, kind = "" } = model;
  if (!isOfOutsideAgent(model)) return `${agentId} · ${modelName(id)}`;
  return model.default ? `${agentId} · ${protocols[kind] ?? "outside"} agent` : `${agentId} · ${modelId}`;
}

export function ModelPicker({ current, choose }: { current?: Choice; choose: (choice: Choice) => void }) {
  const all = models.value ?? [];
  const selected = all.findIndex((model) => model === offered(current));
  if (all.length === 0 || !current) return null;
  function onChange({ currentTarget }: { currentTarget: HTMLSelectElement }) {
    const model = all[Number(currentTarget.value)];
    if (model) choose({ agentId: model.agentId, id: model.id });
  }
  return (
    <select class="quiet" aria-label="Agent and model" value={selected} onChange={onChange}>
      {selected < 0 && <option value={-1} disabled>{current.agentId} (not available)</option>}
      {all.map((model, i) => <option key={i} value={i}>{choiceName(model)}</option>)}
    </select>
  );
}

/** Shows what the gateway holds, or a choice that is on its way there. */
export function ConversationModel({ conversation: { id, agentId, model = "" }, changed }: { conversation: Schemas["Conversation"]; changed: () => Promise<void> }) {
  const [pending, setPending] = useState<Choice>();
  async function choose(choice: Choice) {
    setPending(choice);
    await saveChoice(id, choice).then(changed, toastError);
    setPending((latest) => (latest === choice ? undefined : latest));
  }
  return <ModelPicker current={pending ?? { agentId, id: model }} choose={(choice) => void choose(choice)} />;
}
