<script lang="ts">
  const { amount, figures }: { amount: string; figures: [label: string, value: string][] } =
    $props();
</script>

<div class="figures">
  <p class="amount">{amount}</p>
  <dl>
    {#each figures as [label, value] (label)}
      <div>
        <dt class="caption">{label}</dt>
        <dd>{value}</dd>
      </div>
    {/each}
  </dl>
</div>

<style>
  .figures {
    display: flex;
    flex-wrap: wrap;
    align-items: end;
    justify-content: space-between;
    gap: 0 16px;
  }
  .amount {
    font-size: 44px;
    font-weight: 600;
    letter-spacing: -0.02em;
    line-height: 1.05;
  }
  dl {
    display: grid;
    grid-auto-columns: minmax(min(108px, 12vw), auto);
    grid-auto-flow: column;
    column-gap: 14px;
    text-align: right;
  }
  dd {
    font-size: 20px;
    font-weight: 500;
    white-space: nowrap;
  }
  @media (width < 560px) {
    .amount {
      font-size: 34px;
    }
    dl {
      width: 100%;
      margin-top: 4px;
      text-align: left;
    }
    dd {
      font-size: 17px;
    }
  }
</style>
