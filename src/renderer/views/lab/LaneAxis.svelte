<script lang="ts">
  import LaneLayout from './LaneLayout.svelte';

  const { seconds }: { seconds: number } = $props();
  const marks = $derived(Array.from({ length: Math.floor(seconds) + 1 }, (_, second) => second));
</script>

<LaneLayout>
  <span></span>
  <div class="caption digits">
    <div class="axis">
      {#each marks as t (t)}<span style:left="{(t / seconds) * 100}%">{t} s</span>{/each}
    </div>
  </div>
</LaneLayout>

<style>
  .axis {
    position: relative;
    height: 18px;
    margin: 0 5px;
    white-space: nowrap;
  }
  .axis span {
    position: absolute;
    translate: -50%;
  }
</style>
