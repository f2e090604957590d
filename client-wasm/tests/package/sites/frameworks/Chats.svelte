<script>
const { chats } = $props();
</script>

{#each $chats as chat (chat.id)}
  <p>Svelte: {chat.last?.text}</p>
{/each}
