import { api, call, me } from "../api";
import { href } from "../router";
import { Alert } from "../ui/controls";
import { Form } from "../ui/form";
import { useLoad } from "../ui/load";
import { Gate, SignIn } from "./entry";

/** Where a link to connect an account leads. Opening it spends nothing: the button does. */
export function Connect({ token }: { token: string }) {
  const { data: invitation, error } = useLoad(() => call(api.POST("/api/connect/describe", { body: { token } })));
  const back = me.value && <a class="button" href={href("account")}>Back to your account</a>;
  if (error) return <Gate title="Connect an account"><Alert>{error}</Alert>{back}</Gate>;
  if (!invitation) return null;
  const { server, person, userId, shared, channel } = invitation;
  const title = `Connect ${server}`;
  if (userId && !me.value) return <SignIn lead={`Sign in as ${person} to connect ${server}.`} />;
  if (userId && me.value?.id !== userId) {
    return <Gate title={title}><Alert>This link is for {person}, and you are signed in as someone else.</Alert>{back}</Gate>;
  }
  async function start() {
    const { url } = await call(api.POST("/api/connect/start", { body: { token } }));
    location.assign(url);
  }
  return (
    <Gate title={title} lead={`This link is for ${person}.`}>
      <Form verb={`Continue to ${server}`} submit={start}>
        {shared && <Alert tone="warn">Agents will act for everyone with the account that you sign in to next.</Alert>}
        {!shared && userId && <p>Agents will act for you with the account that you sign in to next.</p>}
        {!shared && userId && channel && <Alert tone="warn">That includes your direct chat on the channel {channel}. Go on only if you sent /connect there yourself.</Alert>}
        {!userId && <Alert tone="warn">Go on only if you asked for this link yourself, with /connect. {person} will be able to use the account that you sign in to next.</Alert>}
      </Form>
      {back}
    </Gate>
  );
}
